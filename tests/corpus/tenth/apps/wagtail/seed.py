"""Creates the users, pages and redirects that the corpus lines refer to."""

from django.contrib.auth.models import User
from home.models import HomePage
from wagtail.contrib.redirects.models import Redirect

User.objects.create_superuser("admin", first_name="Rosa", last_name="Marin")
User.objects.create_user("dmitri", "dmitri@example.com", first_name="Dmitri", last_name="Volkov")
User.objects.create_user("keiko", "keiko@example.com", first_name="Keiko", last_name="Mori", is_active=False)
User.objects.create_user("sam", "sam@example.com", first_name="Sam", last_name="Okafor")
home = HomePage.objects.get()
for title, is_live in [("Exhibitions", True), ("Opening hours", True), ("Summer camp", False), ("Tickets", True)]:
    home.add_child(instance=HomePage(title=title, live=is_live))
Redirect.add_redirect("/prices", "/tickets/")
Redirect.add_redirect("/visit", "/opening-hours/", is_permanent=False)
