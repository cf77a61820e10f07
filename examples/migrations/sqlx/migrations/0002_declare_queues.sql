select pgaq.create_queue('emails', retry_delay => '10 s', if_not_exists => true);
