"""The service that takes orders and charges for them. DATABASE_URL names its database."""

import argparse

import pgaq

app = pgaq.App()
payments = app.queue("payments")
# To its queue a route is one more consumer.
paid_orders = app.queue("paid_orders", multiple_consumers=True)

TABLES = """
    create table if not exists orders (
        id int generated always as identity primary key,
        item text not null,
        quantity int not null check (quantity > 0));
    create table if not exists charges (order_id int primary key references orders)"""


@payments.task
def charge(job: pgaq.Job, order: int, item: str, quantity: int) -> None:
    """The charge and the message to the warehouse commit with this job, or neither does."""
    job.connection.execute("insert into charges values (%s)", [order])
    shipment = {"order": order, "item": item, "quantity": quantity}
    paid_orders.enqueue(job.connection, shipment, task="ship")


def set_up(warehouse_url: str) -> None:
    app.install()
    with app.connect() as connection:
        connection.execute(TABLES)
        connection.execute(
            "select pgaq.create_link('warehouse', %s, if_not_exists => true)", [warehouse_url]
        )
        connection.execute(
            "select pgaq.propagate('paid_orders', 'shipments', 'warehouse', if_not_exists => true)"
        )


def place(item: str, quantity: int) -> None:
    """There is never an order without its job, nor a job without its order."""
    with app.connect() as connection:
        insert = "insert into orders (item, quantity) values (%s, %s) returning id"
        [(order,)] = connection.execute(insert, [item, quantity])
        charge.enqueue(connection, order=order, item=item, quantity=quantity)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("setup").add_argument("warehouse_url")
    commands.add_parser("work")
    order = commands.add_parser("order")
    order.add_argument("item")
    order.add_argument("quantity", type=int)

    arguments = parser.parse_args()
    match arguments.command:
        case "setup":
            set_up(arguments.warehouse_url)
        case "order":
            place(arguments.item, arguments.quantity)
        case "work":
            app.run(concurrency=2)


if __name__ == "__main__":
    main()
