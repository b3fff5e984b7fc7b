"""Paddock from Python. It imports neither Airflow, torch nor a database driver.

from paddock.client import Client
client = Client("https://airflow.example.com", username="me", password=password)
record = client.submit("me/my-model", wait=True)
"""

from paddock.client.client import Client
from paddock.client.record import Record
from paddock.contracts.conversation import Conversation
from paddock.errors import Conflict, Failure, NotFound, Refusal

__all__ = ["Client", "Conflict", "Conversation", "Failure", "NotFound", "Record", "Refusal"]
