# Runs the jobs of a sweep one after the other.
!record
_target_: !str hydra._internal.core_plugins.basic_launcher.BasicLauncher
