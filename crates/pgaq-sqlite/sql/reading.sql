-- A program reads with `select from pgaq_unread`, and moves on with `insert into pgaq_ack`.

create view pgaq_unread as
select r.name as queue, c.name as consumer, m.position, m.payload, m.headers, m.correlation,
  strftime('%Y-%m-%dT%H:%M:%fZ', m.enqueued_at) as enqueued_at
from pgaq_rings r
  join pgaq_readers c on c.ring_id = r.id
  join pgaq_messages m on m.ring_id = r.id and m.position > c.position
where not r.reading_held and c.hold_reason is null and not c.is_route;

-- `position` is the first message that was handled, and `up_to` the last of a batch. Naming the
-- first is what keeps two processes that read the same messages from both committing.
create view pgaq_ack (queue, consumer, position, up_to) as select null, null, null, null where 0;

create trigger pgaq_ack_row instead of insert on pgaq_ack
begin
  select case
    when r.id is null then raise(abort, 'AQ001: there is no ring of that name')
    when c.id is null then raise(abort, 'AQ013: the ring has no reader of that name')
    when c.is_route then raise(abort, 'AQ013: that reader is a route')
    when typeof(new.position) <> 'integer' or typeof(new.up_to) not in ('integer', 'null')
      then raise(abort, 'AQ006: position and up_to are whole numbers')
    when new.position <= c.position
      then raise(abort, 'AQ202: the reader has passed that position already; roll back')
    when new.position > c.position + 1
      then raise(abort, 'AQ202: that is not the reader''s next position')
    when coalesce(new.up_to, new.position) not between new.position and r.write_position
      then raise(abort, 'AQ202: the ring does not hold those positions')
  end
  from (select 1)
    left join pgaq_ring_ends r on r.name = new.queue
    left join pgaq_readers c on c.ring_id = r.id and c.name = coalesce(new.consumer, '');

  update pgaq_readers
  set position = coalesce(new.up_to, new.position), attempts = 0, last_error = null
  where ring_id = (select id from pgaq_rings where name = new.queue)
    and name = coalesce(new.consumer, '');
end;
