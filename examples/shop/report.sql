-- Waits until the warehouse has looked at the three orders, and says what became of them.

create temp view outcomes as
  select order_id, item, 'shipped' as outcome from parcels
  union all
  select (payload ->> 'order')::int, payload ->> 'item', 'waits for stock'
  from pgaq.messages('shipments') where state = 'waiting'
  union all
  select (payload ->> 'order')::int, payload ->> 'item', last_error
  from pgaq.dead_letters('shipments');

do $$
declare
  deadline constant timestamptz := clock_timestamp() + '2 minutes';
begin
  while (select count(*) from outcomes) < 3 loop
    assert clock_timestamp() < deadline, 'the orders have not arrived; see `pgaq route list`';
    perform pg_sleep(0.2);
  end loop;
end $$;

select * from outcomes order by order_id;
select * from stock order by item;
