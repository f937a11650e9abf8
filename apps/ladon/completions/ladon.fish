# The program prints the completion function, so the two always agree.
ladon --shell-completion install=fish | source
