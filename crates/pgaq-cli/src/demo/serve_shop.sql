select pgaq.create_queue('order_events', multiple_consumers => true);
select pgaq.subscribe('order_events', 'mailer');
select pgaq.subscribe('order_events', 'fraud_check', rule => $$payload -> 'total' > '150'$$);
select pgaq.propagate('order_events', 'shipments', link => 'depot');
select pgaq.propagate('order_events', 'referrals', link => 'partner', rule => $$payload ? 'referrer'$$);
select pgaq.create_queue('payments', max_attempts => 3, retry_delay => '2 s', history => '1 hour');
select pgaq.create_queue('reminders');

select pgaq.schedule('daily_digest', 'reminders', '0 7 * * *', '{"digest": true}');

create sequence order_numbers start 10001;

create procedure sell() language plpgsql as $$
declare
  busy constant float8 := 3 + 2 * sin(extract(epoch from now()) / 9);
  sale jsonb;
begin
  for n in 1..floor(busy + random()) loop
    sale := jsonb_build_object('order', nextval('order_numbers'), 'total', round((random() * 200)::numeric, 2), 'currency', 'EUR');
    sale := sale || case when random() < 0.05 then '{"referrer": "partner"}' else '{}' end::jsonb;
    perform pgaq.enqueue('order_events', sale, correlation => 'order-' || (sale ->> 'order'));
    perform pgaq.enqueue('payments', sale, correlation => 'order-' || (sale ->> 'order'));
    perform pgaq.enqueue('reminders', sale, delay => '20 s') where random() < 0.2;
  end loop;
end $$;

-- The card of every 40th order is declined, until its payment has been redriven.
create table declined (id bigint primary key);

create procedure charge() language plpgsql as $$
declare
  m record;
begin
  for m in select * from pgaq.lease('payments', '30 s', 6) loop
    if (m.payload -> 'order')::int % 40 = 10 and m.id not in (table declined) then
      insert into declined select m.id where m.attempt = 3;
      perform pgaq.nack('payments', m.receipt, error => format(
        case when (m.payload -> 'total')::numeric < 150 then 'order %s: the card was declined by its issuer'
          else 'order %s: HTTP 503 from the payment provider' end, m.payload -> 'order'));
    else
      perform pgaq.ack('payments', m.receipt);
    end if;
  end loop;
end $$;

create table traffic (step) as values
  ('call sell()'),
  ('call charge()'),
  ($$select pgaq.dequeue('order_events', 4, consumer => 'mailer')$$),
  ($$select pgaq.dequeue('order_events', 4, consumer => 'fraud_check')$$),
  ($$select pgaq.dequeue('reminders', 5)$$);
