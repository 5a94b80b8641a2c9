fn recurse() { recurse() }
try { recurse(); } catch { }
