"""Run in SAM's own environment: print the versions that a deployment would publish, for each set of parameters.

`Layer` is no parameter: it stands for what the layer holds.
"""

import json
import sys
from pathlib import Path
from unittest.mock import Mock

from samcli.lib.cfn_language_extensions.sam_integration import expand_language_extensions
from samcli.yamlhelper import yaml_parse
from samtranslator.translator.transform import transform


def versions(parameters):
    template = json.loads(json.dumps(yaml_parse(Path(sys.argv[1]).read_text())))
    for resource in template["Resources"].values():
        for name, content in (("CodeUri", "code"), ("ContentUri", parameters.get("Layer", "layer"))):
            if name in resource.get("Properties", {}):
                resource["Properties"][name] = f"s3://builds/{content}"
    template["Globals"]["Function"]["CodeUri"] = "s3://builds/code"
    expanded = expand_language_extensions(template, parameters, enabled=True).expanded_template
    made = transform(expanded, parameters, Mock(load=dict))["Resources"]
    return {name: each["DeletionPolicy"] for name, each in made.items() if each["Type"] == "AWS::Lambda::Version"}


print(json.dumps(list(map(versions, json.loads(sys.argv[2])))))
