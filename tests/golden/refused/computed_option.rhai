options(#{ retries: env("UNSET", "twice") });
