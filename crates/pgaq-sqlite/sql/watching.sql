-- What an operator sees of a file.

create view pgaq_ring_status as
select r.name as ring, nullif(c.name, '') as consumer, r.capacity,
  coalesce(r.write_position - c.position, 0) as unread,
  case
    when r.write_position - c.position >= r.capacity then 'full'
    when (r.write_position - c.position) * 100 >= r.capacity * r.warn_percent then 'warning'
    else 'normal'
  end as level,
  r.write_position, c.position as read_position, r.write_position / r.capacity as wraps,
  case when r.writing_held then 'yes' end as writing_held,
  coalesce(c.hold_reason, case when r.reading_held then 'operator' end) as hold_reason,
  c.last_error
from pgaq_ring_ends r left join pgaq_readers c on c.ring_id = r.id;

create view pgaq_feeder_marks as
select r.name as queue, f.source, f.source_seq
from pgaq_feeders f join pgaq_rings r on r.id = f.ring_id;

create view pgaq_dead_letters as
select r.name as queue, d.id, nullif(d.consumer, '') as consumer, d.position, d.reason, d.attempts,
  strftime('%Y-%m-%dT%H:%M:%fZ', d.died_at) as died_at, d.last_error, d.headers, d.correlation,
  d.payload
from pgaq_dead d join pgaq_rings r on r.id = d.ring_id;

create trigger pgaq_discard_dead instead of delete on pgaq_dead_letters
begin
  delete from pgaq_dead where id = old.id;
end;

create view pgaq_route_status as
select r.name as ring, case when t.reader_id is null then 'pull' else 'push' end as direction,
  t.far_queue, t.link, t.far_consumer, t.name,
  case
    when t.divergence is not null then 'diverged'
    when not t.enabled or (r.reading_held and t.reader_id is not null) then 'disabled'
    when t.last_error is not null then 'failing'
    else 'running'
  end as state,
  r.write_position - c.position as backlog, t.messages, t.rejected, t.batch as batches,
  strftime('%Y-%m-%dT%H:%M:%fZ', t.last_run_at) as last_run_at,
  coalesce(t.divergence, t.last_error) as error, t.id
from pgaq_routes t
  join pgaq_ring_ends r on r.id = t.ring_id
  left join pgaq_readers c on c.id = t.reader_id;

-- The findings have the names and columns of pgaq.doctor() on a server.
create view pgaq_doctor (severity, finding, queue, consumer, problem, remedy) as
select 'warning', 'ring_nearly_full', ring, consumer,
  printf('Ring "%s" has %d of %d messages unread.', ring, unread, capacity),
  'Start its reader or `pgaq run`, or make room with `pgaq ring resize`.'
from pgaq_ring_status where level <> 'normal'
union all
select 'critical', 'ring_reader_held', ring, consumer,
  printf('A reader of ring "%s" has stopped at a failing message: %s', ring, last_error),
  'Mend the cause, redrive any dead letters, and run `pgaq ring release`; or `pgaq ring skip`.'
from pgaq_ring_status where hold_reason = 'max_attempts'
union all
select 'warning', 'dead_letters', queue, null,
  printf('Ring "%s" has dead letters: %d.', queue, count(*)),
  'See them with `pgaq dead list`, and send them back with `pgaq dead redrive`.'
from pgaq_dead_letters group by queue
union all
select 'critical', 'route_' || state, ring, null,
  printf('The route between "%s" and "%s" behind "%s" is %s: %s',
    ring, far_queue, link, state, error),
  case state
    when 'diverged' then 'One end was restored or copied. Resume with `pgaq route resync`.'
    else 'Mend the cause, such as the line, a right or a name. The daemon keeps trying.'
  end
from pgaq_route_status where state in ('failing', 'diverged')
union all
select 'warning', 'route_behind', s.ring, null,
  printf('A message has waited over 15 minutes to go to "%s" behind "%s".', s.far_queue, s.link),
  'See that `pgaq run` is running on this file.'
from pgaq_route_status s
  join pgaq_routes t using (id)
  join pgaq_readers c on c.id = t.reader_id
  join pgaq_messages m on (m.ring_id, m.position) = (c.ring_id, c.position + 1)
where s.state = 'running' and m.enqueued_at < julianday('now', '-15 minutes');
