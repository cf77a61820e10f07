-- Every route has a row of progress from the start, so that a transaction with an old snapshot can
-- tell that a batch has moved since; see pgaq_private.before_dropping_messages.
insert into pgaq_private.route_progress (route_id, batch, token, messages, rejected, bytes)
select r.id, 0, r.key, 0, 0, 0 from pgaq_private.routes r
where not exists (select from pgaq_private.route_progress p where p.route_id = r.id);
