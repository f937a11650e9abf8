"""Runs the tests of scripts that depend on Hydra's release again, under its pre-release."""

import os
import sys
import unittest
from pathlib import Path

NEXT_HYDRA = Path(__file__).resolve().parents[2] / ".deps/next-hydra"
TESTS = [
    "script_test.AsUnderHydra",
    "script_test.SingleJobs.test_an_exception_fails_the_job_which_resumes_without_its_tree",
    "script_test.SingleJobs.test_overrides_in_ladons_wider_grammar_and_its_own_settings",
    "script_test.Refusals.test_check_knows_the_types_and_the_resolvers",
    "script_test.Refusals.test_a_config_that_a_callback_has_changed_does_not_run",
    "script_sweep_test.Sweeps.test_jobs_know_their_place_and_the_sweep_its_callbacks",
    "script_sweep_test.Sweeps.test_a_killed_sweep_resumes_from_its_folder_alone",
    "script_sweep_test.Sweeps.test_a_search_for_two_objectives_runs_jobs_at_once",
]

if __name__ == "__main__":
    if not NEXT_HYDRA.is_dir():
        print("skipped: scripts/test --reference installs the pre-release of Hydra")
        sys.exit(77)
    sys.path.insert(0, str(NEXT_HYDRA))
    os.environ["PYTHONPATH"] += os.pathsep + str(NEXT_HYDRA)
    import hydra

    assert hydra.__version__.startswith("1.4."), hydra.__version__
    unittest.main(module=None, argv=[sys.argv[0], *(sys.argv[1:] or TESTS)])
