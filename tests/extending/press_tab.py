"""press_tab.py SHELL SETUP LINE...: types each line and a Tab into a real shell, and prints what the line became."""

import os
import pty
import re
import signal
import sys

shell, setup, *lines = sys.argv[1:]
signal.alarm(120)
child, terminal = pty.fork()
if child == 0:
    os.environ["TERM"] = "dumb"
    os.execvp(shell, [shell, "-f", "-i"] if shell.endswith("zsh") else [shell, "--norc", "-i"])


def run(keys, output):
    """Waits for the shell to be reading a line again, since what is typed before that is no keystroke."""
    os.write(terminal, keys.encode() + b"\n")
    shown = ""
    while not re.search(output + ".*ready> ", shown, re.DOTALL):
        shown += os.read(terminal, 4096).decode()
    return shown


run(
    "PS1=rea'dy> '; show() { printf '<%s>' \"$@\"; echo; }; "
    + ("bindkey -e; " if shell.endswith("zsh") else "")
    + setup,
    "",
)
for line in lines:
    # The X shows whether the completion ended the word.
    print(re.search(r"<ladon>.*>", run(line + "\tX\x01show ", "<ladon>")).group())
