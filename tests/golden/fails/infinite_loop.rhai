options(#{ test_timeout: 200 });
loop {}
