package pgaq.jms;

import jakarta.jms.JMSConsumer;
import jakarta.jms.Message;
import jakarta.jms.MessageListener;

/** The simplified API's consumer. */
final class PgaqContextConsumer implements JMSConsumer {
    private final PgaqConsumer consumer;

    PgaqContextConsumer(PgaqConsumer consumer) {
        this.consumer = consumer;
    }

    @Override
    public String getMessageSelector() {
        return Errors.get(consumer::getMessageSelector);
    }

    @Override
    public MessageListener getMessageListener() {
        return Errors.get(consumer::getMessageListener);
    }

    @Override
    public void setMessageListener(MessageListener listener) {
        Errors.run(() -> consumer.setMessageListener(listener));
    }

    @Override
    public Message receive() {
        return Errors.get(consumer::receive);
    }

    @Override
    public Message receive(long timeout) {
        return Errors.get(() -> consumer.receive(timeout));
    }

    @Override
    public Message receiveNoWait() {
        return Errors.get(consumer::receiveNoWait);
    }

    @Override
    public <T> T receiveBody(Class<T> type) {
        return receiveBody(type, 0);
    }

    @Override
    public <T> T receiveBody(Class<T> type, long timeout) {
        return Errors.get(() -> consumer.receiveBody(type, PgaqConsumer.patience(timeout)));
    }

    @Override
    public <T> T receiveBodyNoWait(Class<T> type) {
        return Errors.get(() -> consumer.receiveBody(type, 0));
    }

    @Override
    public void close() {
        Errors.run(consumer::close);
    }
}
