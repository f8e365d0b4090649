"""The template's functions in this process, each with its own routes, variables and role, on moto."""

import base64
import gc
import json
import os
import secrets
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib import import_module
from unittest import mock
from urllib.parse import unquote

import httpx2
from click.testing import CliRunner
from werkzeug import Request, Response
from werkzeug.serving import make_server

from events.local.seed import add_sample_token
from tablegate.access.members import add_member
from tablegate.stores.aws import aws_client
from tablegate_functions import environment
from tablegate_functions.signing import Signer
from tablegate_local.cli import main
from tablegate_local.stack import stack_deployment
from tests.stack import iam
from tests.stack.clickhouse_with_users import ClickHouseWithUsers
from tests.stack.template import ROOT, Template
from tests.stack.trips import Trips
from tests.support.site import ADMIN, JANE, OMAR, Site

MOST_PAYLOAD_BYTES = 6 * 2**20


@contextmanager
def listening(answer):
    server = make_server("127.0.0.1", 0, Request.application(answer), threaded=True)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}"
    finally:
        server.shutdown()
        server.server_close()


@contextmanager
def only_variables(variables):
    """`patch.dict` empties the environment for a moment, in which another function's thread would miss its endpoint."""

    def become(wanted):
        os.environ.update(wanted)
        for name in os.environ.keys() - wanted.keys():
            del os.environ[name]

    before = dict(os.environ)
    become(variables)
    try:
        yield
    finally:
        become(before)


class MotoStack(Site):
    """`needs` holds each (function, Need) that was asked of AWS. What the function's role doesn't allow is denied."""

    def __init__(self, moto, engine_folder, folder, more_config="", parameters=(), name=None):
        self.name, self.folder, self.moto = name or f"stack-{secrets.token_hex(4)}", folder, moto
        self.log, self.requests, self.needs, self.dynamodb_requests = [], [], set(), 0
        self.concurrency = 1000
        self.trips = Trips()
        self._exits, self._handlers, self._running, self._one_request = ExitStack(), {}, [], threading.Lock()
        self.clickhouse = self._exits.enter_context(ClickHouseWithUsers(engine_folder, self.trips))
        self.url = self._exits.enter_context(listening(self._api_gateway))
        self.pages_url = self.url
        self._aws_url = self._exits.enter_context(listening(self._aws))
        self._credentials = {name: value for name, value in os.environ.items() if name.startswith("AWS_")}
        self.http = self._exits.enter_context(httpx2.Client(base_url=self.url, timeout=60, verify=False))
        self.config = folder / "deployed.toml"
        sample = (ROOT / "events/local/tablegate.toml").read_text()
        self.config.write_text(sample.replace('table_name = "tablegate"', f'table_name = "{self.name}"') + more_config)
        self.template = Template(self._create_resources() | dict(parameters))
        outputs = {name: {"Value": value} for name, value in self.template.outputs.items()}
        self.client("cloudformation").create_stack(
            StackName=self.name, TemplateBody=json.dumps({"Resources": {}, "Outputs": outputs})
        )
        with mock.patch.dict(os.environ, AWS_ENDPOINT_URL=moto):
            self.deployment = stack_deployment(self.name, self.config)

    def client(self, service):
        return aws_client(service, timeout=30, endpoint=self.moto)

    def command(self, *arguments, config=True, as_administrator=False, fails=False):
        """Run `tablegate … --stack`."""
        line = [*map(str, arguments), "--stack", self.name, *(["--config", str(self.config)] if config else [])]
        clickhouse = self.clickhouse.url if as_administrator else None
        variables = {"AWS_ENDPOINT_URL": self._aws_url, "TABLEGATE_CLICKHOUSE_URL": clickhouse}
        result = CliRunner().invoke(main, line, env=variables, catch_exceptions=False)
        assert bool(result.exit_code) == fails, result.output
        return result

    def set_up(self):
        self.command("setup", "--admin", ADMIN, "--create-users", as_administrator=True)
        add_member(self.deployment.state, JANE)
        add_member(self.deployment.state, OMAR)
        add_sample_token(self.deployment.state)

    def invoke(self, function, event):
        self._running.append(function)
        try:
            answer = self._run(function, event)
        finally:
            self._running.pop()
        assert len(json.dumps(answer)) <= MOST_PAYLOAD_BYTES
        return answer

    def signed(self, message):
        stored = self.client("secretsmanager").get_secret_value(SecretId=self.template.outputs["SigningSecret"])
        return Signer(lambda: json.loads(stored["SecretString"])["key"]).signed(message)

    def variables(self, function):
        """What the template gives the function, with AWS on loopback."""
        endpoints = dict.fromkeys(["AWS_ENDPOINT_URL", "TABLEGATE_S3_ENDPOINT"], self._aws_url)
        return self._credentials | self.template.functions[function]["Environment"] | endpoints

    def _run(self, function, event):
        with (
            only_variables(self.variables(function) | {"TABLEGATE_CONFIG": str(self.config)}),
            # This process has garbage of its own.
            mock.patch.object(gc, "freeze"),
            mock.patch.object(environment, "call_log", lambda service: self.log.append),
        ):
            if function not in self._handlers:
                module, _, name = self.template.functions[function]["Handler"].rpartition(".")
                # An instance has one thread, and keeps its event loop.
                instance = self._exits.enter_context(ThreadPoolExecutor(1))
                handler = instance.submit(getattr, import_module(module), name).result()
                self._handlers[function] = partial(instance.submit, handler)
            return self._handlers[function](event, None).result()

    def close(self):
        self._exits.close()

    def _create_resources(self):
        name, declared = self.name, Template()
        table, dynamodb = dict(declared.resources["StateTable"]["Properties"]), self.client("dynamodb")
        expiry, recovery = table.pop("TimeToLiveSpecification"), table.pop("PointInTimeRecoverySpecification")
        dynamodb.create_table(TableName=name, **table)
        dynamodb.update_time_to_live(TableName=name, TimeToLiveSpecification=expiry)
        dynamodb.update_continuous_backups(TableName=name, PointInTimeRecoverySpecification=recovery)
        self.client("s3").create_bucket(Bucket=name)
        self.client("logs").create_log_group(logGroupName=name)
        pool = self.client("cognito-idp").create_user_pool(PoolName=name, UsernameAttributes=["email"])
        values = dict.fromkeys(["StateTable", "FilesBucket", "CallLogGroup", "AWS::StackName"], name) | iam.ACCOUNT
        vault = self.client("secretsmanager")
        for secret, each in declared.of_type("SecretsManager::Secret").items():
            recipe = each["GenerateSecretString"]
            stored = json.loads(recipe["SecretStringTemplate"]) | {recipe["GenerateStringKey"]: secrets.token_hex()}
            values[secret] = vault.create_secret(Name=f"{name}-{secret}", SecretString=json.dumps(stored))["ARN"]
        return values | {
            "StateTable.Arn": iam.table_arn(name),
            "FilesBucket.Arn": f"arn:aws:s3:::{name}",
            "UserPool": pool["UserPool"]["Id"],
            "UserPool.ProviderName": "127.0.0.1:1",
            "Api.ApiEndpoint": self.url,
            "ClickHouseUrl": self.clickhouse.address,
        }

    def _aws(self, request):
        if request.headers.get("x-amz-target", "").startswith("DynamoDB"):
            self.dynamodb_requests += 1
            self.trips.make()
        if self._running:
            function, needs = self._running[-1], iam.needs_of(request)
            self.needs.update((function, need) for need in needs)
            if not all(iam.allows(self.template, function, need) for need in needs):
                return Response('{"__type": "AccessDeniedException"}', 400)
        if "/account-settings" in request.path:
            return Response(json.dumps({"AccountLimit": {"UnreservedConcurrentExecutions": self.concurrency}}))
        if request.path.endswith("/invocations"):
            function = request.path.split("/")[3].removesuffix(":live").removesuffix(".Alias")
            return Response(json.dumps(self.invoke(function, json.loads(request.data))))
        headers = {name: value for name, value in request.headers if name.lower() not in ("host", "expect")}
        answer = self.http.request(
            request.method, self.moto + request.full_path, headers=headers, content=request.get_data()
        )
        return Response(answer.content, answer.status_code, answer.headers.multi_items())

    def _api_gateway(self, request):
        # As an HTTP API does it, to rawPath too.
        path = unquote(request.environ["RAW_URI"].partition("?")[0]).partition("?")[0]
        key = self.template.route(request.method, path)
        headers = {name.lower(): value for name, value in request.headers}
        event = {
            "version": "2.0",
            "routeKey": key,
            "rawPath": path,
            "rawQueryString": request.query_string.decode(),
            "cookies": headers.pop("cookie", "").split("; "),
            "headers": headers,
            "requestContext": {
                "stage": "$default",
                "http": {"method": request.method, "path": path, "sourceIp": "127.0.0.1"},
            },
            "body": base64.b64encode(request.get_data()).decode(),
            "isBase64Encoded": True,
        }
        with self._one_request:
            answer = self.invoke(self.template.routes[key], event)
        self.requests.append((request.method, request.path, answer["statusCode"]))
        body = answer.get("body") or ""
        headers = [*answer.get("headers", {}).items(), *(("set-cookie", each) for each in answer.get("cookies", []))]
        return Response(
            base64.b64decode(body) if answer.get("isBase64Encoded") else body, answer["statusCode"], headers
        )
