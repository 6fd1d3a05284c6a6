//! Our kernels, as operators of ONNX Runtime. It maps their weights and lends them its threads.

use grounded_kernels::{Pool, attention::Attention, linear::Linear, norm::Norm};
use ndarray::{ArrayView2, ArrayViewMut2};
use ort::{
    Error, Result,
    operator::{BoxedKernel, ComputeContext, KernelContext, Operator, OperatorDomain, OperatorInput, OperatorOutput},
    value::{
        TensorElementType::{self, Float32, Int64, Uint8},
        ValueRef,
    },
};
use std::sync::Mutex;

/// Installed models name these operators, so a change of what one means needs a new name.
pub const DOMAIN: &str = "grounded";
pub const LINEAR: &str = "Linear";
pub const LINEAR_GELU: &str = "LinearGelu";
pub const ATTENTION: &str = "Attention";
pub const NORM: &str = "Norm";

pub fn domain(threads: usize) -> Result<OperatorDomain> {
    let operators: [(_, &[_], Compute); 4] = [
        (LINEAR, &[Float32, Uint8], |call| linear(call, false)),
        (LINEAR_GELU, &[Float32, Uint8], |call| linear(call, true)),
        (ATTENTION, &[Float32, Int64, Float32], attention),
        (NORM, &[Float32; 5], norm),
    ];
    operators.into_iter().try_fold(OperatorDomain::new(DOMAIN)?, |domain, (name, inputs, compute)| {
        domain.add(Own { name, inputs, compute, threads })
    })
}

/// Of tokens and packed weights.
fn linear(call: &Call, then_gelu: bool) -> Result<()> {
    let [input, packed] = call.inputs()?;
    let (shape, input) = input.try_extract_tensor::<f32>()?;
    let layer = Linear { packed: packed.try_extract_tensor()?.1, inputs: shape[2] as usize, then_gelu };
    call.fill([shape[0], shape[1], layer.outputs() as i64], |output| layer.apply(input, output, call))
}

/// Of projected tokens, the attention mask, and the tables of offsets, which have a row for each head.
fn attention(call: &Call) -> Result<()> {
    let [projected, mask, offsets] = call.inputs()?;
    let ((shape, projected), (tables, offsets)) = (projected.try_extract_tensor()?, offsets.try_extract_tensor()?);
    let masks = mask.try_extract_tensor::<i64>()?.1.chunks(shape[1] as usize);
    let lengths: Vec<usize> = masks.map(|mask| mask.iter().sum::<i64>() as usize).collect();
    let (tokens, width) = ((shape[0] * shape[1]) as usize, shape[2] as usize / 3);
    call.fill([shape[0], shape[1], width as i64], |output| {
        Attention { heads: tables[0] as usize, offsets: offsets.as_chunks().0 }.apply(
            ArrayView2::from_shape((tokens, 3 * width), projected).expect("the shape is the tensor's"),
            &lengths,
            ArrayViewMut2::from_shape((tokens, width), output).expect("the shape is the tensor's"),
            call,
        );
    })
}

/// Of two terms, a gain, a shift and epsilon.
fn norm(call: &Call) -> Result<()> {
    let inputs = call.inputs::<5>()?;
    let [one, other, gain, shift, epsilon] = inputs.each_ref().map(|input| input.try_extract_tensor::<f32>());
    let (norm, (shape, one), (_, other)) =
        (Norm { gain: gain?.1, shift: shift?.1, epsilon: epsilon?.1[0] }, one?, other?);
    call.fill([shape[0], shape[1], shape[2]], |output| norm.of_sum([one, other], output, call))
}

type Compute = fn(&Call) -> Result<()>;

struct Own {
    name: &'static str,
    inputs: &'static [TensorElementType],
    compute: Compute,
    threads: usize,
}

impl Operator for Own {
    type Kernel<'a> = BoxedKernel<'a>;

    fn name(&self) -> &str {
        self.name
    }

    fn inputs(&self) -> impl IntoIterator<Item = OperatorInput> {
        self.inputs.iter().copied().map(OperatorInput::required)
    }

    fn outputs(&self) -> impl IntoIterator<Item = OperatorOutput> {
        [OperatorOutput::required(Float32)]
    }

    fn create_kernel<'a>(&self, _: &KernelContext<'a>) -> Result<BoxedKernel<'a>> {
        let Self { compute, threads, .. } = *self;
        Ok(Box::new(move |context: &ComputeContext| compute(&Call { context, threads })))
    }
}

struct Call<'a> {
    context: &'a ComputeContext,
    threads: usize,
}

impl Call<'_> {
    fn inputs<const N: usize>(&self) -> Result<[ValueRef<'_>; N]> {
        let inputs = (0..N).filter_map(|number| self.context.input(number).transpose()).collect::<Result<Vec<_>>>()?;
        inputs.try_into().map_err(|_| Error::new("an input is missing"))
    }

    fn fill(&self, shape: [i64; 3], compute: impl FnOnce(&mut [f32])) -> Result<()> {
        let mut output = self.context.output(0, shape)?.ok_or_else(|| Error::new("the output is missing"))?;
        compute(output.try_extract_tensor_mut()?.1);
        Ok(())
    }
}

impl Pool for Call<'_> {
    fn threads(&self) -> usize {
        self.threads
    }

    fn for_each<T: Send>(&self, items: impl Iterator<Item = T> + Send, work: impl Fn(T) + Sync) {
        let items = Mutex::new(items);
        let next = || items.lock().expect("a panic here aborts").next();
        let done = self.context.par_for(self.threads, 0, |_| std::iter::from_fn(next).for_each(&work));
        done.expect("the session has its threads");
    }
}
