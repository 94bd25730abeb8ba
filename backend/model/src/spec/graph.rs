//! Ordering a graph of dependencies, without recursion.

/// The nodes in an order where each follows all that it needs, or else the nodes of one cycle.
pub(super) fn order(needs: &[Vec<usize>]) -> Result<Vec<usize>, Vec<usize>> {
    #[derive(Clone, Copy)]
    enum Mark {
        New,
        OnPath,
        Done,
    }

    let mut marks = vec![Mark::New; needs.len()];
    let mut order = Vec::with_capacity(needs.len());
    for root in 0..needs.len() {
        if !matches!(marks[root], Mark::New) {
            continue;
        }
        marks[root] = Mark::OnPath;
        let mut path = vec![(root, needs[root].iter())];
        while let Some((node, remaining)) = path.last_mut() {
            match remaining.next().map(|&need| (need, marks[need])) {
                None => {
                    marks[*node] = Mark::Done;
                    order.push(*node);
                    path.pop();
                }
                Some((need, Mark::New)) => {
                    marks[need] = Mark::OnPath;
                    path.push((need, needs[need].iter()));
                }
                Some((need, Mark::OnPath)) => {
                    let nodes = path.iter().map(|(node, _)| *node);
                    return Err(nodes.skip_while(|node| *node != need).collect());
                }
                Some((_, Mark::Done)) => {}
            }
        }
    }
    Ok(order)
}
