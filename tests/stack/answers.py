"""What each file in events/ must be answered with, wherever its function runs."""

import json


def _has_three_rows(answer):
    return len(answer["rows"]) == 3 and answer["has_more"]


def _finds_the_state_table(answer):
    return [container["Inventory"].get("Status") for container in answer["Containers"]] == ["ACTIVE"]


IS_RIGHT = {
    "Router": lambda answer: _has_three_rows(answer["result"]["structuredContent"]),
    "ContactsQuery": lambda answer: _has_three_rows(answer) and answer["quota"]["remaining"] < 5000,
    "TradeQuery": lambda answer: [row[0] for row in answer["rows"]] == ["export", "import"],
    "DatasetQuery": _has_three_rows,
    "RunQuery": lambda answer: answer["rows"][0][0] > 2025,
    "ShowQuery": lambda answer: answer["rows"][0][0] > 2025 and "/query?sql=SELECT" in answer["url"],
    "DescribeSources": lambda answer: [each["name"] for each in answer["sources"]] == ["companies"],
    "ListResources": lambda answer: answer == {"tables": [], "spaces": [], "next_cursor": None},
    "Describe": lambda answer: "records" in answer["schema"]["properties"],
    "Execute": lambda answer: answer["url"].endswith(f"/external/databases/{answer['proposal_id']}"),
    "ReadContainers": _finds_the_state_table,
    "RetrieveInventory": _finds_the_state_table,
    "GetWorkspace": lambda answer: [each["Name"] for each in answer["Datasets"]][-1] == "companies",
    "SearchTools": lambda answer: "db.insert" in json.dumps(answer),
    "OAuth": lambda answer: answer["token_endpoint"].endswith("/token"),
    "Web": lambda page: "Sign in" in page,
}


def assert_answered(function, response):
    assert response.get("statusCode") == 200, response
    is_json = "json" in {name.lower(): value for name, value in response["headers"].items()}["content-type"]
    assert IS_RIGHT[function](json.loads(response["body"]) if is_json else response["body"]), response["body"]
