#compdef ladon
# The program prints the completion function, so the two always agree.
eval "$(ladon --shell-completion install=zsh)"
_ladon_complete
