"""Books a flight and a hotel in `waybill dev` with the official Python MCP client.

Set WAYBILL_URL and WAYBILL_TOKEN as dev prints them. A real agent lets its model choose the calls.
"""

import asyncio
import os
import sys
from datetime import UTC, datetime, timedelta
from typing import Any

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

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


def day(from_today: int) -> str:
    return (datetime.now(UTC).date() + timedelta(days=from_today)).isoformat()


async def call(client: Client, tool: str, **arguments: object) -> dict[str, Any]:
    result = await client.call_tool(tool, arguments)
    if result.is_error:
        raise RuntimeError(f"{tool}: {result.content}")
    return dict(result.structured_content)


async def book(client: Client) -> dict[str, Any]:
    flights = await call(
        client,
        "flight_search",
        search={"origin": "LHR", "destination": "LIS", "departure_date": day(30)},
    )
    hotels = await call(
        client,
        "hotel_search",
        destination={"city_name": "Lisbon", "country_code": "PT"},
        checkin=day(30),
        checkout=day(33),
        adults=1,
    )
    flight = {"trip_item_token": flights["offers"][0]["trip_item_token"]}
    room = {"trip_item_token": hotels["hotels"][0]["rates"][0]["trip_item_token"]}
    trip = await call(client, "trip", add_item=flight, upsert_travelers=PEOPLE)
    await call(client, "trip", trip_id=trip["trip_id"], add_item=room)
    created = await call(client, "book", create={"trip_id": trip["trip_id"]})

    # The traveler does this in a browser. Only the sandbox takes a card this way.
    async with httpx2.AsyncClient() as browser:
        await browser.post(
            created["checkout_session"]["url"], data={"card": "4242424242424242"}
        )

    status = {"booking_id": created["pending_booking"]["id"], "wait_seconds": 25}
    return dict((await call(client, "book", status=status))["booking"])


async def main() -> int:
    headers = {"Authorization": f"Bearer {os.environ['WAYBILL_TOKEN']}"}
    url = f"{os.environ['WAYBILL_URL']}/mcp"
    async with (
        httpx2.AsyncClient(headers=headers, timeout=40) as http,
        Client(streamable_http_client(url, http_client=http)) as client,
    ):
        print("tools:", *(tool.name for tool in (await client.list_tools()).tools))
        booking = await book(client)
    print(booking["status"], booking["id"])
    return 0 if booking["status"] == "confirmed" else 1


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
