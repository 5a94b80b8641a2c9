"""Records fixed statistics at startup. No request is sent."""

from locust import User, events, task
from locust.runners import STATE_STOPPED

# Method, path, request count, response time in ms, failure count, error message.
REQUESTS = [
    ("GET", "/cart", 40, 35, 0, None),
    ("POST", "/checkout", 12, 480, 3, "502 Bad Gateway"),
    ("GET", "/products", 90, 62, 0, None),
    ("GET", "/search", 58, 140, 7, "Read timed out"),
]


class Shopper(User):
    @task
    def browse_products(self):
        self.stop()


@events.init.add_listener
def record_statistics(environment, **_):
    for method, path, request_count, response_time, failure_count, error in REQUESTS:
        for _ in range(request_count):
            environment.stats.log_request(method, path, response_time, 512)
        for _ in range(failure_count):
            environment.stats.log_error(method, path, error)
    environment.runner.state = STATE_STOPPED
