# Bash reads this, through BASH_ENV, before each command of an agent that ends its commands as it exits.
# The command runs out of the agent's reach and writes to files, so a server that it starts lives on.
# The agent still gets its output and exit code, and can still stop it.

# A script, such as a version manager's wrapper around the agent, passes it on.
[[ -n $BASH_EXECUTION_STRING ]] || return 0
unset BASH_ENV
if [[ ! -t 0 ]] && tail --pid=$$ /dev/null 2>/dev/null && logs=$(mktemp -d); then
  shopt -q login_shell && flags=-lc || flags=-c
  exec 3<&0
  : >"$logs/out" >"$logs/err"
  (
    set -m
    {
      # Through pipes, because `> /dev/stderr` would empty a file.
      exec > >(exec cat >>"$logs/out"); out=$!
      exec 2> >(exec cat >>"$logs/err"); err=$!
      "$BASH" $flags "$BASH_EXECUTION_STRING" "$0" "$@"
      echo $? >"$logs/code"
      exec >/dev/null 2>&1
      # The copiers end once all is in the files, unless a server still holds their pipes.
      for _ in {1..30}; do kill -0 $out || kill -0 $err || break; sleep 0.01; done
    } <&3 3<&- >/dev/null 2>&1 &
    echo $! >"$logs/job"
  )
  read -r job <"$logs/job"
  # An agent that kills this shell and then carries on was not exiting: it meant to stop the command.
  (
    set -m
    {
      tail --pid=$$ --sleep-interval=0.2 --follow /dev/null
      kill -0 "$job" && sleep 3 && kill -0 $PPID && kill -KILL -- "-$job"
      rm -r "$logs"
    } <&- 3<&- >/dev/null 2>&1 &
  )
  trap 'kill -INT -- "-$job"; exit 130' INT
  tail --pid="$job" --sleep-interval=0.02 --bytes=+1 --follow "$logs/out" &
  tail --pid="$job" --sleep-interval=0.02 --bytes=+1 --follow "$logs/err" >&2 &
  wait
  read -r code 2>/dev/null <"$logs/code"
  exit "${code:-137}"
fi
