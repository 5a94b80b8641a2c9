# Kill by process group, because some processes overwrite their own environment.
groups=$(grep -lszF "TDSCRIPT_MARK=$tag" /proc/[0-9]*/environ | while read -r file; do
  sed 's/.*) //' "${file%environ}stat" | cut -d ' ' -f 3
done 2>/dev/null | sort -u)
[ -n "$groups" ] || exit 0
for signal in TERM KILL; do
  for group in $groups; do kill -s $signal -- "-$group" 2>/dev/null; done
  # Allow time for the processes to exit and their windows to close.
  sleep 0.15
done
