"""A person's upload, between the steps that use it. Only they can open it."""

import re
from contextlib import closing
from io import BytesIO
from typing import NamedTuple

from tablegate.errors import Refusal
from tablegate.stores.files import UploadForm
from tablegate.tables.exchange.keeping import KEPT_SECONDS, NO_TABLE, facts_of, new_key
from tablegate.tables.rows.files import MOST_FILE_BYTES
from tablegate.tools.budget import count_written, require_budget
from tablegate.tools.call import Call


class Upload(NamedTuple):
    name: str
    content: bytes


def keep_upload(call: Call, table_id: str, upload: Upload) -> str:
    """Gives its id."""
    require_budget(call)
    key = new_key(call.deployment, "imports", table_id, member=call.caller.email, name=upload.name[:200])
    call.deployment.files.put(key, BytesIO(upload.content))
    count_written(call, len(upload.content))
    return key.rpartition("/")[2]


def invite_upload(call: Call, name: str) -> str:
    """Gives the id of a file that is still to come."""
    require_budget(call)
    return new_key(call.deployment, "imports", NO_TABLE, member=call.caller.email, name=name[:200]).rpartition("/")[2]


def form_for_upload(call: Call, upload_id: str) -> UploadForm | None:
    """How a browser sends an invited file straight to the store, past the gateway's far lower limit."""
    name_of_upload(call, NO_TABLE, upload_id)
    return call.deployment.files.upload_form(upload_key(NO_TABLE, upload_id), MOST_FILE_BYTES)


def upload_key(table_id: str, upload_id: str) -> str:
    return f"imports/{table_id}/{upload_id}"


def name_of_upload(call: Call, table_id: str, upload_id: str) -> str:
    key = upload_key(table_id, upload_id)
    facts = facts_of(call.deployment, key) if re.fullmatch("file_[0-9a-f]{16}", upload_id) else None
    if not facts or facts["member"] != call.caller.email:
        message = f"The file is no longer here: an upload is kept for {KEPT_SECONDS['imports'] // 3600} hours."
        raise Refusal("validation_error", message, "Choose it again.")
    return facts["name"]


def open_upload(call: Call, table_id: str, upload_id: str) -> Upload:
    name = name_of_upload(call, table_id, upload_id)
    with closing(call.deployment.files.open(upload_key(table_id, upload_id))) as file:
        return Upload(name, file.read(MOST_FILE_BYTES))


def too_large() -> Refusal:
    message = f"The file is over {MOST_FILE_BYTES // 2**20} MB, the limit for an upload."
    return Refusal("result_too_large", message, "Choose a smaller one. A larger table can be loaded as a dataset.")
