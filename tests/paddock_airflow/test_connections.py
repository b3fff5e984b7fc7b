import json


def test_a_subprocess_trusts_the_authority_that_the_connection_does(settings, tmp_path, monkeypatch):
    extra = {"endpoint_url": "https://127.0.0.1:1", "region_name": "auto", "verify": "/etc/own-ca.pem"}
    connection = {"conn_type": "aws", "login": "id", "password": "secret", "extra": extra}
    monkeypatch.setenv("AIRFLOW_HOME", str(tmp_path))
    monkeypatch.setenv("AIRFLOW_CONN_AWS_DEFAULT", json.dumps(connection))
    from paddock_airflow.connections import connections_of

    assert connections_of(settings).s3_variables() == {
        "AWS_ACCESS_KEY_ID": "id",
        "AWS_SECRET_ACCESS_KEY": "secret",
        "AWS_DEFAULT_REGION": "auto",
        "AWS_ENDPOINT_URL": "https://127.0.0.1:1",
        "AWS_CA_BUNDLE": "/etc/own-ca.pem",
    }
