//! An order in which everything comes after what it needs.

/// The numbers below `count`, in their own order as far as `needs` allows. Of those that need each
/// other, the first comes last.
pub(crate) fn after_what_they_need(
    count: usize,
    needs: impl Fn(usize) -> Vec<usize>,
) -> Vec<usize> {
    let (mut order, mut seen) = (Vec::with_capacity(count), vec![false; count]);
    // A chain can be as long as the input, so the stack is not the thread's.
    let mut stack: Vec<(Option<usize>, std::vec::IntoIter<usize>)> =
        vec![(None, Vec::from_iter(0..count).into_iter())];
    while let Some((current, needed)) = stack.last_mut() {
        match needed.find(|&next| !seen[next]) {
            Some(next) => {
                seen[next] = true;
                stack.push((Some(next), needs(next).into_iter()));
            }
            None => {
                order.extend(*current);
                stack.pop();
            }
        }
    }
    order
}
