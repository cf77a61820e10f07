create or replace view pgaq.propagation_schedules as
select * from pgaq_gate.propagation_schedules();

comment on view pgaq.propagation_schedules is $doc$
When routes run: the settings given to `schedule_propagation`.

A null `link` means this database, and a null `to_queue` or `to_consumer` stands for any.
`window_start` is when the current or next window opens, or null after the last. A role sees the
schedules of the queues on which it has some right.
$doc$;
