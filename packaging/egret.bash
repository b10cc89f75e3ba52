# Bash completion for egret. It asks the program, so it knows every command, flag, policy and parameter.
# shellcheck shell=bash

_egret() {
  local egret=$1 word=$2 previous=$3 words='' prefix=''
  _egret_list() { "$egret" list "$1" | awk '/^  [^ ]/ { print $1 }'; }

  if ((COMP_CWORD == 1)); then
    words=$("$egret" --help | awk '/^Subcommands/ { on = 1 } /^$/ { on = 0 } on && /^  [a-z]/ { print $1 }')
  elif [[ $word == -* ]]; then
    words=$("$egret" "${COMP_WORDS[1]}" --help | sed '/^Examples/,$d' | grep -oE -- '--[a-z][a-z-]+' | sort -u)
  else
    case $previous in
      --policy | --policies)
        [[ $word == *,* ]] && prefix=${word%,*},
        word=${word##*,}
        words=$(_egret_list policies)
        ;;
      --placement) words=$(_egret_list placements) ;;
      --workload | --platform) words=$(_egret_list "${previous#--}s"; compgen -f -- "$word")
        compopt -o filenames 2>/dev/null ;;
      --set) words=$(_egret_list parameters | sed 's/$/=/')
        compopt -o nospace 2>/dev/null ;;
    esac
  fi
  # File names are matched, never expanded.
  COMPREPLY=()
  local candidate
  while IFS= read -r candidate; do
    [[ -n $candidate && $candidate == "$word"* ]] && COMPREPLY+=("$prefix$candidate")
  done <<<"$words"
  return 0
}

complete -o default -F _egret egret
