# Output is written to files, so that a background job does not keep the connection open, and an
# application in a persistent sandbox outlives the connection.
output_directory=$(mktemp -d) && : >"$output_directory/out" && : >"$output_directory/err" || exit
trap 'rm -rf -- "$output_directory"' EXIT
trap 'exit 143' TERM
run_program >>"$output_directory/out" 2>>"$output_directory/err" &
pid=$!
tail -c +1 -f -s 0.02 --pid=$pid "$output_directory/out" &
tail -c +1 -f -s 0.02 --pid=$pid "$output_directory/err" >&2 &
wait $pid
code=$?
wait
exit $code
