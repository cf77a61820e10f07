package pgaq.jms;

import java.util.concurrent.TimeUnit;

/** Wakes a waiting thread. It reads {@link #count} before it looks for work, and so misses nothing. */
final class Signal {
    private long count;

    synchronized long count() {
        return count;
    }

    synchronized void raise() {
        count++;
        notifyAll();
    }

    synchronized void await(long seen, long nanos) throws InterruptedException {
        if (count == seen) {
            TimeUnit.NANOSECONDS.timedWait(this, nanos);
        }
    }
}
