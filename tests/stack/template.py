"""template.yaml, with its references resolved as a deployment with the default parameters would resolve them."""

import json
import re
from functools import cache
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
EVENTS = {path.stem: json.loads(path.read_text()) for path in sorted((ROOT / "events").glob("*.json"))}
_NO_VALUE = object()


class _Loader(yaml.CSafeLoader):
    def construct_call(self, name, node):
        build = {"scalar": self.construct_scalar, "sequence": self.construct_sequence}[node.id]
        return {f"!{name}": build(node)}


_Loader.add_multi_constructor("!", _Loader.construct_call)


@cache
def source():
    return yaml.load((ROOT / "template.yaml").read_text(), _Loader)


class Template:
    """`values` gives parameters, resources' names and attributes. Any other reference stands for itself."""

    def __init__(self, values=()):
        defaults = {name: each.get("Default", name) for name, each in source()["Parameters"].items()}
        self._values = defaults | {"AWS::NoValue": _NO_VALUE, "AWS::StackId": "arn/name/id"} | dict(values)
        self.resources = self._present("Resources")
        self.outputs = {name: each["Value"] for name, each in self._present("Outputs").items()}
        shared = self._resolved(source()["Globals"]["Function"])
        self.functions = {}
        for name, own in self.of_type("Serverless::Function").items():
            variables = shared["Environment"]["Variables"] | own.get("Environment", {}).get("Variables", {})
            self.functions[name] = shared | own | {"Environment": variables}
        integrations = self.of_type("ApiGatewayV2::Integration")
        self.routes = {
            route["RouteKey"]: integrations[route["Target"].split("/")[1]]["IntegrationUri"].removesuffix(".Alias")
            for route in self.of_type("ApiGatewayV2::Route").values()
        }

    def of_type(self, kind):
        return {name: each.get("Properties") for name, each in self.resources.items() if each["Type"] == f"AWS::{kind}"}

    def route(self, method, path):
        """As API Gateway chooses: an exact path, then one with a variable, then the default."""
        for key in sorted(self.routes.keys() - {"$default"}, key=lambda key: "{" in key):
            pattern = re.sub(r"\{\w+\}", "[^/]+", re.sub(r"\{\w+\+\}", ".+", key.replace(".", r"\.")))
            if re.fullmatch(pattern.replace("ANY", r"\w+"), f"{method} {path}"):
                return key
        return "$default"

    def policies(self, function):
        """The statements of each policy in the function's role."""
        name = self.functions[function]["Role"].removesuffix(".Arn")
        role = self.resources[name]["Properties"]
        found = {each: self.resources[each]["Properties"] for each in role["ManagedPolicyArns"]}
        found |= {f"{name}.{each['PolicyName']}": each for each in role.get("Policies", [])}
        return {name: each["PolicyDocument"]["Statement"] for name, each in found.items()}

    def _present(self, section):
        conditions = self._resolved(source()["Conditions"])
        kept = {name: each for name, each in source()[section].items() if conditions.get(each.get("Condition"), True)}
        return self._resolved(kept)

    def _resolved(self, node):
        if isinstance(node, list):
            return [value for value in map(self._resolved, node) if value is not _NO_VALUE]
        if not isinstance(node, dict):
            return node
        match list(node.items()):
            case [("!Ref" | "!GetAtt", name)]:
                return self._values.get(name, name)
            case [("!Sub", text)]:
                return re.sub(r"\$\{(.+?)\}", lambda found: self._values.get(found[1], found[1]), text)
            case [("!If", [condition, then, otherwise])]:
                return self._resolved(then if self._resolved(source()["Conditions"][condition]) else otherwise)
            case [(name, arguments)] if name.startswith("!"):
                return _FUNCTIONS[name](*self._resolved(arguments))
        return {key: value for key, each in node.items() if (value := self._resolved(each)) is not _NO_VALUE}


_FUNCTIONS = {
    "!And": lambda *conditions: all(conditions),
    "!Not": lambda condition: not condition,
    "!Equals": lambda left, right: left == right,
    "!Join": str.join,
    "!Select": lambda index, items: items[index],
    "!Split": lambda separator, text: text.split(separator),
}
