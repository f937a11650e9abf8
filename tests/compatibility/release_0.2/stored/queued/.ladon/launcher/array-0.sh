#!/bin/bash
#SBATCH --job-name=ladon
#SBATCH --array=0-1%2
#SBATCH --time=60
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=1
#SBATCH --signal=USR2@120
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --output=/srv/runs/queued/.submitit/%A_%a_log.out
#SBATCH --error=/srv/runs/queued/.submitit/%A_%a_log.err

case $SLURM_ARRAY_TASK_ID in
  0) ladon_job=(/opt/ladon/bin/ladon --resume /srv/runs/queued --job 0) ;;
  1) ladon_job=(/opt/ladon/bin/ladon --resume /srv/runs/queued --job 1) ;;
esac
unset SLURM_CLUSTERS

# When SLURM ends the job, the script waits while the tasks write their checkpoint.
trap : TERM
status=0
srun --unbuffered --export=ALL --wait=60 ${SLURM_CPUS_PER_TASK:+"--cpus-per-task=$SLURM_CPUS_PER_TASK"} \
  "${ladon_job[@]}" || status=$?

unset SLURM_TIME_FORMAT
id=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID
if ((status > 128)) && [[ $(squeue --noheader --jobs="$id" --states=RUNNING --Format=PreemptTime) == [0-9]* ]]; then
  # The job has stopped within the grace time of a preemption, and SLURM would take that for a failure.
  scontrol requeue "$id"
elif (((status == 138 || status == 140) && ${SLURM_RESTART_COUNT:-0} < 0)); then
  # It has stopped on SIGUSR1 or SIGUSR2, which warn of the time limit or of preemption.
  scontrol requeue "$id"
fi
exit "$status"
