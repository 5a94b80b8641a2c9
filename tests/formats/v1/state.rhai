options(#{ state: "ada" });
mock("http://127.0.0.1:9123/*", #{ body: "<h1>Account</h1>", headers: #{ "content-type": "text/html" } });
open("http://127.0.0.1:9123/");
assert_eq(js("[document.cookie, localStorage.theme, sessionStorage.tab]"), ["user=ada", "dark", "orders"]);
