options(#{ baseUrl: env("URL") });
options(#{ app_profile: #{ settle: #{ max_wait: "5s" } } });
find("Save", #{ cacheThreshold: 0.1 });
exec("true", #{
    env: #{ silent: `${1}` }, timeout: 2 * 1000,
    silent: "yes",
});
