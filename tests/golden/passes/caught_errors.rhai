try { exec("echo out; echo bad >&2; exit 3"); } catch (e) {
    print([e.name, e.message, e.code, e.stdout, e.stderr]);
    assert(e.timestamp.ends_with("Z") && e.timestamp[10] == 'T');
}
try { assert(false, "why"); } catch (e) { print([e.name, e.message, e.claim]); }
try { [1][5] } catch (e) { print([e.name, e.timestamp != ""]); }
try { throw #{ custom: 1 }; } catch (e) { print(e); }
