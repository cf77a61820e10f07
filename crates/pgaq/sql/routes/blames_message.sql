-- Whether an error met while transforming or enqueuing one message is that message's fault, so that
-- it is rejected. Otherwise the route fails, and tries again. Somebody's code may raise any
-- SQLSTATE, so only those that speak of the server, a right or a missing object are excused.
create or replace function pgaq_gate.blames_message(state text)
returns boolean language sql immutable as $$
  select case left(state, 2)
    when 'AQ' then state in (
      'AQ005',  -- The payload has the wrong type.
      'AQ006',  -- A property is not valid.
      'AQ007',  -- It is past a limit.
      'AQ011',  -- It has no recipient.
      'AQ015',  -- It names a recipient, and the queue has a single consumer.
      'AQ016',  -- This kind of queue cannot do what it asks.
      'AQ017')  -- A rule fails on it.
    -- Most of class 42 is rights and missing objects. These three are text that does not parse,
    -- as for a tsquery or a jsonpath.
    when '42' then state in ('42601', '42602', '42622')
    else left(state, 2) not in (
      '08', '28', 'HV',        -- A connection, a login or a foreign server failed.
      '25', '40', '72',        -- The transaction cannot go on.
      '26', '3D', '3F', '55',  -- An object is missing, locked or not ready.
      '53', '57', '58', 'F0', 'XX')  -- The server is short of something, stopping or broken.
  end
$$;

-- What is kept of the error for which a message was rejected. A handover record holds one such
-- text for each rejected message of a batch, so they are short.
create or replace function pgaq_gate.rejection_reason(error text)
returns text language sql stable as $$
  select pgaq_gate.legible(pgaq_gate.shorten(error, 1000))
$$;
