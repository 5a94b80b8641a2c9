# Powers off at the Unix time in the deadline file of the user $1, or at $2 while that file is missing.
exec </dev/null >/dev/null 2>&1
while sleep 2; do
  expires_at=$(cat "$(getent passwd "$1" | cut -d : -f 6)/.tdscript-deadline")
  [ "$(date +%s)" -lt "${expires_at:-$2}" ] || poweroff
done
