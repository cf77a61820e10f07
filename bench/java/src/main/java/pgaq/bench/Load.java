package pgaq.bench;

import jakarta.jms.ConnectionFactory;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSProducer;
import jakarta.jms.Queue;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/** The work, which is the same JMS calls for every provider: persistent messages in transacted sessions. */
final class Load {
    static final String QUEUE = "q";
    /** After so long with no message, a consumer commits what it has, and sees whether the run is over. */
    private static final long LULL_MILLIS = 20;
    private static final long STALL_MILLIS = 30_000;

    private final ConnectionFactory factory;
    private final String text;
    private final ExecutorService threads = Executors.newCachedThreadPool();

    Load(ConnectionFactory factory, String text) {
        this.factory = factory;
        this.text = text;
    }

    /** Messages a second through the queue, with so many producers and as many consumers at work at once. */
    double pass(int messages, int sessions, int perTransaction) throws Exception {
        AtomicInteger left = new AtomicInteger(messages);
        AtomicLong lastCommit = new AtomicLong();
        List<JMSContext> contexts = new ArrayList<>();
        List<Callable<Void>> workers = new ArrayList<>();
        for (int i = 0; i < sessions; i++) {
            JMSContext sending = factory.createContext(JMSContext.SESSION_TRANSACTED);
            JMSContext receiving = factory.createContext(JMSContext.SESSION_TRANSACTED);
            JMSConsumer consumer = receiving.createConsumer(receiving.createQueue(QUEUE));
            contexts.addAll(List.of(sending, receiving));
            workers.add(() -> produce(sending, messages / sessions, perTransaction));
            workers.add(() -> consume(receiving, consumer, perTransaction, left, lastCommit));
        }

        long began = System.nanoTime();
        lastCommit.set(began);
        for (Future<Void> worker : threads.invokeAll(workers)) {
            worker.get();
        }
        contexts.forEach(JMSContext::close);
        if (left.get() != 0) {
            throw new IllegalStateException((messages - left.get()) + " messages were received, of " + messages);
        }
        return messages * 1e9 / (lastCommit.get() - began);
    }

    /** The megabytes of heap that a consumer still uses after so many messages. */
    double heapWhileConsuming(int messages) {
        try (JMSContext context = factory.createContext(JMSContext.SESSION_TRANSACTED)) {
            JMSConsumer consumer = context.createConsumer(context.createQueue(QUEUE));
            for (int i = 0; i < messages; i++) {
                if (consumer.receiveBody(String.class, STALL_MILLIS) == null) {
                    throw new IllegalStateException("the queue gave only " + i + " messages");
                }
                context.commit();
            }
            System.gc();
            return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() / 1e6;
        }
    }

    private Void produce(JMSContext context, int messages, int perTransaction) {
        Queue queue = context.createQueue(QUEUE);
        JMSProducer producer = context.createProducer().setDeliveryMode(DeliveryMode.PERSISTENT);
        for (int sent = 1; sent <= messages; sent++) {
            producer.send(queue, text);
            if (sent % perTransaction == 0 || sent == messages) {
                context.commit();
            }
        }
        return null;
    }

    private Void consume(JMSContext context, JMSConsumer consumer, int perTransaction, AtomicInteger left,
            AtomicLong lastCommit) {
        while (left.get() > 0 && System.nanoTime() - lastCommit.get() < STALL_MILLIS * 1e6) {
            int received = 0;
            while (received < perTransaction && isIntact(consumer.receiveBody(String.class, LULL_MILLIS))) {
                received++;
            }
            if (received > 0) {
                context.commit();
                lastCommit.accumulateAndGet(System.nanoTime(), Math::max);
                left.addAndGet(-received);
            }
        }
        return null;
    }

    /** False if there was no message. */
    private boolean isIntact(String body) {
        if (body != null && !body.equals(text)) {
            throw new IllegalStateException("a message has changed to " + body);
        }
        return body != null;
    }
}
