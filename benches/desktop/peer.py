"""Presses galculator's keys with a peer tool, and prints the milliseconds of each round.

Usage: peer.py pyatspi|dogtail|dogtail-no-delay ROUNDS
"""

import json
import subprocess
import sys
import time


def create_pyatspi_driver():
    import pyatspi

    app = next(app for app in pyatspi.Registry.getDesktop(0) if app.name == "galculator")

    def find_node(role, name):
        def is_match(node):
            has_role_and_name = node.getRoleName() == role and node.name == name
            return has_role_and_name and node.getState().contains(pyatspi.STATE_SHOWING)

        return pyatspi.findDescendant(app, is_match)

    def click(name):
        box = find_node("toggle button", name).queryComponent().getExtents(pyatspi.DESKTOP_COORDS)
        x, y = str(box.x + box.width // 2), str(box.y + box.height // 2)
        # `xdotool click` would sleep for 100 ms.
        subprocess.run(["xdotool", "mousemove", x, y, "mousedown", "1", "mouseup", "1"], check=True)

    return click, lambda: find_node("text", "").queryText().getText(0, -1)


def create_dogtail_driver(has_delays):
    from dogtail.config import config

    config.checkForA11y = config.logDebugToFile = config.logDebugToStdOut = False
    if not has_delays:
        config.actionDelay = config.defaultDelay = 0
    from dogtail.tree import root

    app = root.application("galculator")

    def click(name):
        app.child(name, roleName="toggle button", showingOnly=True).click()

    return click, lambda: app.child(roleName="text", showingOnly=True).text


tool, rounds = sys.argv[1], int(sys.argv[2])
click, read_display = create_pyatspi_driver() if tool == "pyatspi" else create_dogtail_driver(tool == "dogtail")
durations = []
for index in range(rounds):
    digits = "123456789"[: (index + 1) % 10]
    started = time.perf_counter()
    click(digits[-1:] or "AC")
    while read_display() != (digits or "0"):
        pass
    durations.append((time.perf_counter() - started) * 1000)
print(json.dumps(durations))
