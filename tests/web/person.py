"""A person whose browser runs no JavaScript: it follows links and sends forms as the HTML has them."""

import re
import secrets

import httpx2
from bs4 import BeautifulSoup

from tablegate.access.credentials import login_link
from tablegate.access.members import find_member
from tests.support.browsing import AsBrowser


def link_for(site, email):
    state = site.deployment.state
    return login_link(state, find_member(state, email), site.url)


class Shown:
    def __init__(self, person, response):
        self._person = person
        self.response = response
        self.status = response.status_code
        self.path = response.url.path
        self.html = BeautifulSoup(response.text, "html.parser")

    @property
    def text(self):
        return words(self.html.main)

    def texts(self, selector):
        return [words(each) for each in self.html.select(selector)]

    def follow(self, label):
        (link, *_) = [
            each for each in self.html.select("main a[href]") if label in (words(each), each.get("aria-label"))
        ]
        return self._person.open(link["href"])

    def buttons(self, label):
        return [each for each in self.html.select("button") if label in (words(each), each.get("aria-label"))]

    def filled(self, button, typed=None, nth=0):
        """The form's method, address and fields. `typed` is keyed by the controls' labels."""
        pressed, typed, fields = self.buttons(button)[nth], dict(typed or {}), {}
        form = self.html.find(id=pressed["form"]) if pressed.get("form") else pressed.find_parent("form")
        outside = self.html.find_all("input", form=form.get("id", "none"))
        for control in [*form.select("input[name], select[name], textarea[name]"), *outside]:
            value = typed.pop(self._label(control), None)
            if control.get("type") == "checkbox":
                is_ticked = control.has_attr("checked") if value is None else value
                value = control.get("value", "on") if is_ticked else None
            elif value is None:
                value = _untouched(control)
            if isinstance(value, str):
                value = re.sub("\r\n?|\n", "\r\n", value)
            if value is not None:
                fields.setdefault(control["name"], []).append(value)
        if pressed.get("name"):
            fields[pressed["name"]] = [pressed["value"]]
        assert not typed, f"the form has no {list(typed)}"
        return form.get("method", "get"), pressed.get("formaction") or form.get("action", self.path), fields

    def press(self, button, typed=None, nth=0):
        return self._person.send(*self.filled(button, typed, nth))

    def anew(self):
        """The same page in another tab, whose forms are not second sendings of this one's."""
        other = Shown(self._person, self.response)
        for field in other.html.select("[name=once]"):
            field["value"] = secrets.token_hex(16)
        return other

    def _label(self, control):
        named = control.get("id") and self.html.find("label", {"for": control["id"]})
        holder = control.find_parent("label")
        return control.get("aria-label") or words(named or (holder and (holder.span or holder)))


class Person:
    def __init__(self, site, email=None):
        self.http = httpx2.Client(base_url=site.pages_url, follow_redirects=True, timeout=60, transport=AsBrowser())
        if email:
            self.http.post("/login", data={"link": link_for(site, email).partition("=")[2]}, follow_redirects=False)

    def sign_in(self, link):
        return self.open(link).press("Sign in")

    def open(self, address):
        return Shown(self, self.http.get(address))

    def send(self, method, address, fields):
        if method == "get":
            return Shown(self, self.http.get(address, params=fields))
        files = {name: values[0] for name, values in fields.items() if isinstance(values[0], tuple)}
        texts = {name: values for name, values in fields.items() if name not in files}
        headers = {"origin": str(self.http.base_url).rstrip("/")}
        return Shown(self, self.http.post(address, data=texts, files=files or None, headers=headers))


def words(element):
    return " ".join(element.get_text().split()) if element else ""


def _untouched(control):
    if control.name == "select":
        return (control.select_one("option[selected]") or control.option)["value"]
    if control.name == "textarea":
        return control.get_text().removeprefix("\n")
    if control.get("type") == "hidden":
        return control["value"]
    return None if control.get("type") == "file" else re.sub("[\r\n]", "", control.get("value", ""))
