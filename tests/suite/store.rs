//! One contract for both tables. The DynamoDB run needs a server, so `tests/stack` starts it.

use futures::future::join_all;
use usher_shared::aws::config_loader;
use usher_shared::model::{InstanceId, InstanceRecord, Time};
use usher_shared::store::{DynamoTable, Key, MemoryTable, Row, Store, Table};

#[tokio::test]
async fn the_table_in_memory_keeps_the_contract() {
    contract(MemoryTable::default()).await;
}

#[tokio::test]
#[ignore = "run by tests/stack, against MiniStack"]
async fn dynamodb_keeps_the_contract() {
    let endpoint = std::env::var("AWS_ENDPOINT_URL").expect("AWS_ENDPOINT_URL names the server");
    assert!(endpoint.starts_with("http://127.0.0.1:"), "{endpoint} is not on loopback");
    let stack = std::env::var("USHER_STACK")
        .expect("USHER_STACK names the table")
        .parse()
        .expect("a stack name");
    contract(DynamoTable::new(&config_loader().load().await, &stack)).await;
}

async fn contract(table: impl Table + 'static) {
    a_write_needs_the_revision_that_was_read(&table).await;
    a_partition_is_read_in_order_and_in_pages(&table).await;
    tickets_are_handed_out_once_and_never_below_the_lowest(&table).await;
    let newer = Row { format: 99, ..row(InstanceRecord::PARTITION, "i-0000ffff", 1) };
    assert_eq!(table.put(&newer, None).await, Ok(true));

    let store = Store::new(table);
    no_update_is_lost(&store).await;
    let refusal =
        store.find::<InstanceRecord>(&id("i-0000ffff")).await.expect_err("a newer format");
    assert!(refusal.message.contains("format 99 is from a newer Usher"), "{refusal}");
}

fn id(text: &str) -> InstanceId {
    text.parse().expect("an instance id")
}

fn row(partition: &str, sort: &str, revision: u64) -> Row {
    Row {
        key: Key::new(partition, sort),
        format: 1,
        revision,
        body: "{\"text\": \"é'\"}".into(),
        expires: Some(Time(4_000_000_000)),
    }
}

async fn a_write_needs_the_revision_that_was_read(table: &impl Table) {
    let (first, second) = (row("writes", "a", 1), Row { expires: None, ..row("writes", "a", 2) });
    assert_eq!(table.get(&first.key).await, Ok(None));
    assert_eq!(table.put(&first, Some(1)).await, Ok(false));
    assert_eq!(table.put(&first, None).await, Ok(true));
    assert_eq!(table.put(&second, None).await, Ok(false));
    assert_eq!(table.put(&second, Some(7)).await, Ok(false));
    assert_eq!(table.get(&first.key).await, Ok(Some(first.clone())));
    assert_eq!(table.put(&second, Some(1)).await, Ok(true));
    assert_eq!(table.get(&first.key).await, Ok(Some(second)));
}

async fn a_partition_is_read_in_order_and_in_pages(table: &impl Table) {
    for (partition, sort) in [("pages", "c"), ("pages", "a"), ("pages2", "a"), ("pages", "b")] {
        assert_eq!(table.put(&row(partition, sort, 1), None).await, Ok(true));
    }
    for (after, limit, expected) in
        [(None, usize::MAX, "abc"), (None, 2, "ab"), (Some("b"), 2, "c"), (Some("c"), 2, "")]
    {
        let rows = table.query("pages", after, limit).await.expect("a page");
        assert_eq!(rows.iter().map(|row| row.key.sort.as_str()).collect::<String>(), expected);
    }
}

async fn tickets_are_handed_out_once_and_never_below_the_lowest(table: &impl Table) {
    let take = async |lowest: u64| {
        table.take_ticket(&row("queue", "a", lowest + 1)).await.expect("a slot")
    };
    let mut at_once = join_all([10; 4].map(take)).await;
    at_once.sort_unstable();
    assert_eq!(at_once, [10, 11, 12, 13]);
    assert_eq!([take(13).await, take(15).await, take(50).await], [14, 15, 50]);
    assert_eq!(table.get(&Key::new("queue", "a")).await, Ok(Some(row("queue", "a", 51))));
}

async fn no_update_is_lost(store: &Store) {
    let id = id("i-0000aaaa");
    let updates = (0..4).map(|_| {
        store.update(&id, Time(2_000_000_000), |record: &mut InstanceRecord| record.generation += 1)
    });
    assert_eq!(join_all(updates).await, [Ok(()), Ok(()), Ok(()), Ok(())]);
    assert_eq!(store.load::<InstanceRecord>(&id).await.map(|loaded| loaded.item.generation), Ok(4));
}
