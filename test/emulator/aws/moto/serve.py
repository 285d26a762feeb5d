"""moto's server, taught the partitions it lacks and spared its slow paths.

Requests and replies are lines of JSON on its standard streams, since HTTP would cost more than moto's own work.
It exits when standard input closes, so it never outlives its parent.
"""

import functools
import gc
import io
import json
import os
import re
import sys
import traceback
from urllib.parse import unquote

import xmltodict
from moto.utilities import utils

# Other modules copy these values as they are imported, so they change first.
utils.REGION_PREFIX_TO_PARTITION.update({"eu-isoe-": "aws-iso-e", "us-isof-": "aws-iso-f"})
utils.PARTITION_NAMES.extend(["aws-iso-e", "aws-iso-f"])
utils.ARN_PARTITION_REGEX = f"^arn:({'|'.join(utils.PARTITION_NAMES)})"
load_resource = utils.load_resource
utils.load_resource = lambda package, path: [] if "type_offerings" in path else load_resource(package, path)

from moto import backends
from moto.core import responses
from moto.core.base_backend import AccountSpecificBackend
from moto.ec2.models import EC2Backend, instance_types
from moto.ec2.models.availability_zones_and_regions import Zone
from moto.ec2.models.instances import Instance
from moto.iam import models as iam
from moto.kms import models as kms
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from moto.s3 import models as s3
from moto.route53.responses import Route53


def before(cls, method, prepare):
    original = getattr(cls, method)

    @functools.wraps(original)
    def wrapped(self, *args, **kwargs):
        prepare(self, *args, *kwargs.values())
        return original(self, *args, **kwargs)

    setattr(cls, method, wrapped)


def add_missing_zones(_backend, region, *_):
    *words, number = region.split("-")
    short = words[0] + "".join(word[0] for word in words[1:]) + number
    zones = [Zone(region + letter, region, f"{short}-az{index}") for index, letter in enumerate("abc", 1)]
    EC2Backend.zones.setdefault(region, zones)


def load_offerings(backend, *_):
    """One region's, on demand. A region that moto has no data for offers Ohio's machines in every zone."""
    region, zones = backend.region_name, backend.describe_availability_zones()
    locations = {
        "region": [region],
        "availability-zone": [zone.name for zone in zones],
        "availability-zone-id": [zone.zone_id for zone in zones],
    }

    def read(kind, name):
        return load_resource(instance_types.__name__, f"{instance_types.offerings_path}/{kind}/{name}.json")

    for kind, by_region in instance_types.INSTANCE_TYPE_OFFERINGS.items():
        if by_region.get(region):
            continue
        if region in by_region:
            offers = read(kind, region)
        else:
            offers = [{**offer, "Location": at} for offer in read("region", "us-east-2") for at in locations[kind]]
        by_region[region] = [{**offer, "LocationType": kind} for offer in offers]


@functools.cache
def aws_policies():
    return json.loads(iam.aws_managed_policies_data)


def load_named_policies(backend, *args):
    """Building all of AWS's policies after each reset is slow, so each is built when a call names it."""
    for arn in args:
        if not isinstance(arn, str) or ":iam::aws:policy/" not in arn or arn in backend.managed_policies:
            continue
        name = arn.rsplit("/", 1)[1]
        if data := aws_policies().get(name):
            policy = iam.AWSManagedPolicy.from_data(name, backend.account_id, backend.region_name, data)
            backend.managed_policies.setdefault(policy.arn, policy)


def free_kept_interfaces(terminate):
    """moto leaves an interface that outlives its instance attached to it."""

    def wrapped(instance):
        kept = [nic for nic in instance.nics.values() if not nic.delete_on_termination and nic.instance is instance]
        state = terminate(instance)
        for nic in kept:
            nic.instance, nic.attachment_id, nic.status = None, None, "available"
        return state

    return wrapped


def forget_bucket_names(backend):
    """The one thing that moto keeps outside its backends."""
    if backend.service_name == "s3":
        s3.s3_backends.bucket_accounts.clear()


def complete_zone_config(response, *_):
    """A zone's settings are optional, and a VPC alone makes it private. moto wants both spelt out."""
    body = xmltodict.parse(response.body)
    request = body["CreateHostedZoneRequest"]
    request["HostedZoneConfig"] = {"Comment": "", **(request.get("HostedZoneConfig") or {})}
    response.body = xmltodict.unparse(body)


def as_text(data):
    return data.decode("latin-1")


def answer(method, path, headers, body):
    """Calls moto as a WSGI server would. A body has one character for each byte."""
    # A client that takes the emulator for its proxy sends a whole URL.
    route, _, query = re.sub(r"^https?://[^/]*", "", path).partition("?")
    environ = {
        "wsgi.version": (1, 0),
        "wsgi.url_scheme": "http",
        "wsgi.input": io.BytesIO(body.encode("latin-1")),
        "wsgi.errors": sys.stderr,
        "SERVER_NAME": "127.0.0.1",
        "SERVER_PORT": "80",
        "SERVER_PROTOCOL": "HTTP/1.1",
        "REQUEST_METHOD": method,
        "RAW_URI": path,
        "PATH_INFO": unquote(route, "latin-1"),
        "QUERY_STRING": query,
        "HTTP_HOST": "127.0.0.1",
    }
    for name, value in headers.items():
        key = name.upper().replace("-", "_")
        environ[key if key in ("CONTENT_TYPE", "CONTENT_LENGTH") else f"HTTP_{key}"] = value
    environ["CONTENT_LENGTH"] = str(len(body))
    reply = {}

    def start_response(status, pairs):
        reply.update(status=int(status[:3]), headers={name.lower(): value for name, value in pairs})

    reply["body"] = as_text(b"".join(application(environ, start_response)))
    return reply


before(EC2Backend, "__init__", add_missing_zones)
before(EC2Backend, "describe_instance_type_offerings", load_offerings)
for name in ["attach_role_policy", "attach_user_policy", "attach_group_policy", "get_policy", "get_policy_version"]:
    before(iam.IAMBackend, name, load_named_policies)
Instance.terminate = free_kept_interfaces(Instance.terminate)
# moto overlooks the conditions of a bucket's policy, so the front evaluates it.
s3.FakeBucket.get_permission = lambda *_: None
before(Route53, "create_hosted_zone", complete_zone_config)
# A reset rebuilds every backend and then drops it. Dropping is enough.
AccountSpecificBackend.reset = forget_bucket_names
# moto works these out again for every call.
modules = list(backends.list_of_moto_modules())
backends.list_of_moto_modules = lambda: modules
responses.method_names_from_class = functools.cache(responses.method_names_from_class)
# moto makes an RSA pair for every key, also for a symmetric one, which never uses it.
make_pair, unused_pair = kms.generate_private_key, functools.cache(kms.generate_private_key)
kms.generate_private_key = lambda spec: (unused_pair if spec == "SYMMETRIC_DEFAULT" else make_pair)(spec)
# Requests leave many cycles behind, and looking for them so often takes longer than it is worth.
gc.set_threshold(50_000)
# What is loaded by now stays, so the collector need not look through it again.
gc.freeze()

application = DomainDispatcherApplication(create_backend_app)
# Whatever moto prints must not be taken for a reply.
replies, sys.stdout = sys.stdout, sys.stderr
print("{}", file=replies, flush=True)
for line in sys.stdin.buffer:
    try:
        reply = answer(**json.loads(line))
    except Exception:
        reply = {"status": 500, "headers": {}, "body": as_text(traceback.format_exc().encode())}
    print(json.dumps(reply), file=replies, flush=True)
os._exit(0)
