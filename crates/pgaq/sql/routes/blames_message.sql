-- Whether an error met while transforming or enqueuing one message is that message's fault, so that
-- it is rejected. Otherwise the route fails, and tries again. Somebody's code may raise any
-- SQLSTATE, so only those that speak of the server, a right or a missing object are excused.
create or replace function pgaq_gate.blames_message(state text) returns boolean
language sql immutable as $$
  select case left(state, 2)
    when 'AQ' then state in ('AQ005', 'AQ006', 'AQ007', 'AQ011', 'AQ015', 'AQ016', 'AQ017')
    when '42' then state in ('42601', '42602', '42622')  -- text that does not parse, as for a tsquery or a jsonpath
    else left(state, 2) not in ('08', '25', '26', '28', '3D', '3F', '40', '53', '55', '57', '58', '72', 'F0', 'HV', 'XX')
  end
$$;
