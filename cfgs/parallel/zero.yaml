# As ddp, but each rank holds only a shard of the optimiser's state.
_target_: ladon.train.Zero
bucket_mb: 25
