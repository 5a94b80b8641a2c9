# Starts the desktop that a template such as E2B's `desktop` has installed, unless it is already running.
bash -c ": </dev/tcp/127.0.0.1/$port" 2>/dev/null && exit
for program in Xvfb xdpyinfo xprop x11vnc; do
  command -v $program >/dev/null || { echo "the template does not include $program." >&2; exit 1; }
done
start_daemon() { setsid -f "$@" >/dev/null 2>&1; }
wait_until() {
  for _ in $(seq 100); do "$@" >/dev/null 2>&1 && return; sleep 0.05; done
  return 1
}
has_window_manager() { xprop -root _NET_SUPPORTING_WM_CHECK | grep 'window id'; }

if ! xdpyinfo >/dev/null 2>&1; then
  start_daemon Xvfb "$DISPLAY" -screen 0 "${size}x24" -dpi 96 -nolisten tcp -noreset
  wait_until xdpyinfo || { echo "Xvfb did not start." >&2; exit 1; }
fi
if ! has_window_manager >/dev/null && command -v startxfce4 >/dev/null; then
  start_daemon startxfce4
  wait_until has_window_manager
fi
start_daemon x11vnc -localhost -rfbport "$port" -nopw -forever -shared -wait 10 -defer 5 -nonap -sb 0 -nowf -noscr -xkb -add_keysyms
