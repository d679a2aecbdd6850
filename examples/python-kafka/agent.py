"""An agent runtime that books a sandbox flight over Kafka. docs/kafka.md describes the records.

Set WAYBILL_KAFKA and WAYBILL_TOKEN, and WAYBILL_TOPIC_PREFIX if the workers have one.
A real agent lets its model choose the calls.
"""

import json
import os
import sys
import time
import uuid
from contextlib import closing
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.request import urlopen

from confluent_kafka import Consumer, Producer, TopicPartition

PATIENCE_SECONDS = 40
PEOPLE = {
    "travelers": [
        {
            "first_name": "Test",
            "last_name": "Traveler",
            "passenger_type": "adult",
            "date_of_birth": "1990-01-01",
            "gender": "female",
        }
    ],
    "contact": {"email": "traveler@example.com", "phone": "+442079460000"},
}


class Waybill:
    """Makes one call at a time. A runtime in production has a reply topic of its own."""

    def __init__(self, brokers: str, prefix: str, token: str) -> None:
        self.commands, self.reply_to = f"{prefix}.commands", f"{prefix}.results"
        self.authorization = f"Bearer {token}"
        self.producer = Producer({"bootstrap.servers": brokers})
        # The client insists on a group id. This consumer never joins the group.
        self.consumer = Consumer(
            {
                "bootstrap.servers": brokers,
                "group.id": self.reply_to,
                "enable.auto.commit": False,
            }
        )
        # Fixing the offsets before the first command means that no result is missed.
        topic = self.consumer.list_topics(self.reply_to, 10).topics[self.reply_to]
        if topic.error:
            raise RuntimeError(f"{self.reply_to}: {topic.error.str()}")
        places = [TopicPartition(self.reply_to, p) for p in topic.partitions]
        for place in places:
            _, place.offset = self.consumer.get_watermark_offsets(place, 10)
        self.consumer.assign(places)

    def call(self, tool: str, **arguments: object) -> dict[str, Any]:
        call_id = str(uuid.uuid4())
        command = {
            "call_id": call_id,
            "tool": tool,
            "arguments": arguments,
            "reply_to": self.reply_to,
        }
        self.producer.produce(
            self.commands,
            json.dumps(command).encode(),
            headers={"authorization": self.authorization},
        )
        self.producer.flush(10)
        give_up = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < give_up:
            record = self.consumer.poll(1)
            if record is None or record.error() or record.key() != call_id.encode():
                continue
            answer = json.loads(record.value() or b"")
            if answer["status"] != "ok":
                raise RuntimeError(f"{tool}: {answer}")
            return dict(answer["result"])
        raise TimeoutError(f"{tool}: no answer; the call {call_id} may still run")

    def close(self) -> None:
        self.consumer.close()


def book(waybill: Waybill) -> dict[str, Any]:
    day = (datetime.now(UTC).date() + timedelta(days=30)).isoformat()
    search = {"origin": "LHR", "destination": "LIS", "departure_date": day}
    offer = waybill.call("flight_search", search=search)["offers"][0]
    flight = {"trip_item_token": offer["trip_item_token"]}
    trip = waybill.call("trip", add_item=flight, upsert_travelers=PEOPLE)
    created = waybill.call("book", create={"trip_id": trip["trip_id"]})

    # The traveler does this in a browser. Only the sandbox takes a card this way.
    urlopen(created["checkout_session"]["url"], b"card=4242424242424242", 10).close()

    # The status waits only once the payment has been noticed.
    status = {"booking_id": created["pending_booking"]["id"], "wait_seconds": 25}
    give_up = time.monotonic() + PATIENCE_SECONDS
    while True:
        booking = dict(waybill.call("book", status=status)["booking"])
        unsettled = booking["status"] in ("awaiting_payment", "processing")
        if not unsettled or time.monotonic() > give_up:
            return booking
        time.sleep(0.2)


def main() -> int:
    brokers, token = os.environ["WAYBILL_KAFKA"], os.environ["WAYBILL_TOKEN"]
    prefix = os.environ.get("WAYBILL_TOPIC_PREFIX", "waybill")
    with closing(Waybill(brokers, prefix, token)) as waybill:
        booking = book(waybill)
    print(booking["status"], booking["id"])
    return 0 if booking["status"] == "confirmed" else 1


if __name__ == "__main__":
    sys.exit(main())
