create table sales (region text not null, product text not null, amount numeric not null);
insert into sales values
  ('north', 'Kettle', 120.50), ('north', 'Toaster', 79.50), ('south', 'Oven', 310.00);

-- No unique index hides a duplicate here: the transaction alone stores each report once.
create table reports (
  id bigint generated always as identity primary key,
  request text not null,
  region text not null,
  attempt int not null,
  pdf bytea not null
);

create type report_request as (region text);
select pgaq.create_queue('report_requests', payload_type => 'report_request',
  max_attempts => 3, retry_delay => '2 seconds');
select pgaq.create_queue('finished_reports');
