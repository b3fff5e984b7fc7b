import httpx

from paddock.client.airflow import AirflowClient
from paddock.settings.embedded import Login


def test_every_page_of_dags_is_read():
    names = [f"dag_{number:03}" for number in range(120)]

    def answer(request):
        page = names[int(request.url.params["offset"]) :][:50]
        return httpx.Response(200, json={"dags": [{"dag_id": name} for name in page]})

    login = Login(url="http://airflow", username="me", password="")
    assert list(AirflowClient(login, token="token", transport=httpx.MockTransport(answer)).dags()) == names
