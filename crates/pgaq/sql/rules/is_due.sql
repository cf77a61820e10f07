-- Whether a message's delay, retry delay or lease is over. No index serves this form, so a scan
-- in dequeue order cannot stray onto the index of due times.
create or replace function pgaq_private.is_due(due timestamptz, clock timestamptz)
returns boolean language sql immutable as $$
  select coalesce(due <= clock, true)
$$;

-- The part of is_due that the index of due times can serve: the message had to wait, and its
-- time has come. For a processed message, that is the end of its retention.
create or replace function pgaq_private.has_come_due(due timestamptz, clock timestamptz)
returns boolean language sql immutable as $$
  select due <= clock
$$;

-- The opposite of is_due, in a form that the index of due times can serve. Null means no.
create or replace function pgaq_private.is_delayed(due timestamptz, clock timestamptz)
returns boolean language sql immutable as $$
  select due > clock
$$;
