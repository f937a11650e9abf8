#include "apps/runner/inspect/completion_scripts.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "core/config/fail.h"
#include "core/text/text.h"

namespace ladon {
namespace {

struct Shell {
  std::string_view name;
  std::string_view install;
  std::string_view uninstall;
};

// Each function asks the program that the line starts with, so one serves every program built on ladon::main. A word
// that ends in '=', '.' or '/' is unfinished, and gets no space after it.
constexpr auto shells = std::to_array<Shell>({
    {"bash", R"sh(_ladon_complete() {
  local line=${COMP_LINE:0:COMP_POINT} word
  # bash replaces only what follows the word's last '=' or ':', which is $2.
  local kept=${line%"$2"}
  kept=${kept##*[[:space:]]}
  kept=${kept//[\'\"\\]/}
  COMPREPLY=()
  while IFS= read -r word; do
    word=${word#"$kept"}
    [[ $word == *[^[:alnum:]_./=,+~@:-]* ]] && printf -v word %q "$word"
    [[ $word == *[=./] ]] || word+=' '
    COMPREPLY+=("$word")
  done < <(COMP_LINE=$line "${1/#\~\//$HOME/}" --shell-completion query=bash 2>/dev/null)
}
complete -o nospace -F _ladon_complete PROGRAM
)sh",
     "complete -r PROGRAM\n"},
    {"zsh", R"sh(_ladon_complete() {
  local -a found
  found=(${(f)"$(COMP_LINE="${words[1,CURRENT-1]} $PREFIX" ${(Q)words[1]/#\~\//$HOME/} --shell-completion query=zsh 2>/dev/null)"})
  compadd -S '' -- ${(M)found:#*[=./]}
  compadd -- ${found:#*[=./]}
}
(( $+functions[compdef] )) || { autoload -Uz compinit && compinit }
compdef _ladon_complete PROGRAM
)sh",
     "compdef -d PROGRAM\n"},
    {"fish", R"sh(function _ladon_complete
    set -lx COMP_LINE (commandline --current-process --cut-at-cursor | string collect)
    set -l program (string replace --regex '^~/' $HOME/ -- (commandline --current-process --tokenize)[1])
    command $program --shell-completion query=fish 2>/dev/null
end
complete --command PROGRAM --no-files --arguments '(_ladon_complete)'
)sh",
     "complete --erase --command PROGRAM\n"},
});

std::string script(const std::string& shell, std::string_view Shell::* part, const std::string& program) {
  const auto known = std::ranges::find(shells, shell, &Shell::name);
  if (known == shells.end())
    fail({}, fmt::format("expected the shell bash, zsh or fish, found '{}'", text::printable(shell)));
  return text::replace_all((*known).*part, "PROGRAM", text::shell_quote(program));
}

}  // namespace

std::string install_script(const std::string& shell, const std::string& program) {
  return script(shell, &Shell::install, program);
}

std::string uninstall_script(const std::string& shell, const std::string& program) {
  return script(shell, &Shell::uninstall, program);
}

}  // namespace ladon
